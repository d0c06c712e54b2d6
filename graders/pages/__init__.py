"""What people see: cell output, the feedback page and the class report."""

from graders.pages.feedback import FeedbackPage, Section, feedback_html
from graders.pages.panel import panel_html, panel_text
from graders.pages.rendering import load_templates, styled
from graders.pages.report import report_html
from graders.pages.results import AnswerResult, StudentResult
from graders.pages.statement import statement_html, statement_text

__all__ = [
    "AnswerResult",
    "FeedbackPage",
    "Section",
    "StudentResult",
    "feedback_html",
    "load_templates",
    "panel_html",
    "panel_text",
    "report_html",
    "statement_html",
    "statement_text",
    "styled",
]
