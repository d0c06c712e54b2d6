"""From an answer to its assessment: first the verdict, which nothing after it can change."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from graders.checking import Draw, Exercise, NoResult, Outcome, Subject, observe
from graders.diagnosis import numerical
from graders.diagnosis.assessment import Assessment, Finding
from graders.diagnosis.causes import Inquiry
from graders.diagnosis.clues import preview
from graders.diagnosis.credit import DEFAULT_CREDITS, SYMPTOMS, credit_for
from graders.diagnosis.derivation import assess_derivation
from graders.diagnosis.evidence import Evidence, counterexample, digest
from graders.diagnosis.explain import Findings
from graders.diagnosis.messages import finding
from graders.diagnosis.mistake import Mistake, with_credits_of
from graders.diagnosis.rules import first_to_apply
from graders.diagnosis.symptoms import symptom


def assess(
    exercise: Exercise,
    answer: Subject | str,
    *,
    seed: int,
    name: str = "",
    credits: Mapping[str, float] = DEFAULT_CREDITS,
    model: str | None = None,
    mistakes: Sequence[Mistake] = (),
    reference: Callable[..., Any] | None = None,
    intended: Collection[str] = (),
) -> Assessment:
    """Judge a function, or a derivation given as text, on the draws of `seed`.

    The options are those of `grade`, of which `intended` matters to `audit` only.
    """
    exercise = exercise.bind(reference)
    if isinstance(answer, str):
        assessment = assess_derivation(
            exercise, answer, seed=seed, name=name, credits=credits, model=model, mistakes=mistakes
        )
    else:
        blank = Assessment(name or answer.name, passed=False, credit=0.0, source=answer.source)
        assessment = _assess_code(blank, exercise, answer, seed, credits, model, mistakes)
    if made := [mistake for mistake in mistakes if mistake.is_among(assessment.findings)]:
        credit = credit_for(assessment.mistakes, with_credits_of(made, credits))
        return replace(assessment, credit=credit)
    return assessment


def _assess_code(
    blank: Assessment,
    exercise: Exercise,
    subject: Subject,
    seed: int,
    credits: Mapping[str, float],
    model: str | None,
    mistakes: Sequence[Mistake],
) -> Assessment:
    draws = exercise.draws(seed)
    try:
        public = observe(exercise, subject)
        hidden = _ask_quietly(exercise, subject, draws)
    except NoResult as absent:
        found = _numerical(exercise, subject, runs=False)
        return _with(blank, found or (finding(absent.name, absent.detail, absent.line),), credits)

    evidence = Evidence(exercise, draws, [outcome.value for outcome in hidden])
    is_right = evidence.is_right
    if found := _numerical(exercise, subject, runs=any(o.value is not None for o in public)):
        held = _with(blank, found, credits)
        note = f"Its values are {'right' if is_right else 'inexact, wrong or missing'}."
        return replace(held, notes=(note,), credit=held.credit if is_right else 0.0)
    if is_right:
        return replace(blank, passed=True, credit=1.0)

    if complaint := _complaint(exercise, public):
        return _with(blank, complaint, credits)
    shown = symptom(exercise, public, hidden)
    if shown.name in ("unanswered", "no-return") or not exercise.shows_values:
        return _with(blank, (shown,), credits)
    clues = preview(exercise, subject)
    causes = Inquiry(subject, evidence, seed, model, mistakes).causes()
    on_examples = [outcome.value for outcome in public]
    return replace(
        _with(blank, _beside_symptom(causes, shown, clues.misfit), credits),
        counterexample=counterexample(exercise, on_examples),
        behaviour=digest(on_examples),
        notes=clues.notes,
    )


def _ask_quietly(exercise: Exercise, subject: Subject, draws: Sequence[Draw]) -> list[Outcome]:
    try:
        return exercise.ask(subject, draws)
    except NoResult as absent:  # what it says may repeat a hidden input
        raise NoResult(absent.name) from None


def _numerical(exercise: Exercise, subject: Subject, runs: bool) -> Findings:
    def rule(_: Evidence) -> Findings:
        found = numerical.recognise(exercise, subject, runs=runs)
        return (found,) if found else ()

    return first_to_apply([rule], Evidence(exercise, (), ()))


def _complaint(exercise: Exercise, public: Sequence[Outcome]) -> Findings:
    complaints = map(exercise.complaint, exercise.examples, public)
    return tuple(Finding(**asdict(each)) for each in complaints if each)[:1]


def _beside_symptom(causes: Findings, shown: Finding, misfit: str) -> Findings:
    """An error stays in view beside its cause. A wrong shape or value goes without saying."""
    if misfit and shown.name == "raises":
        shown = replace(shown, detail=misfit)  # NumPy's own words for it are hard to read
    if not causes:
        return (shown,)
    line = None if any(cause.line == shown.line for cause in causes) else shown.line
    return (*causes, replace(shown, hint="", line=line)) if shown.name in SYMPTOMS else causes


def _with(base: Assessment, findings: Findings, credits: Mapping[str, float]) -> Assessment:
    names = [each.name for each in findings]
    credit = credit_for(names, credits)
    return replace(base, findings=findings, credit=credit, needs_review=numerical.NAME in names)


def compare_parts(code: Assessment, derivation: Assessment) -> str:
    """A note for when only one of an exercise's two answers is right, or else ""."""
    if code.needs_review or derivation.needs_review:
        return ""
    if "unanswered" in (*code.mistakes, *derivation.mistakes):
        return ""
    reaches_the_result = derivation.passed or derivation.mistakes == ["no-steps"]
    if reaches_the_result and not code.passed:
        return "Your derivation is right and your code is not: compare the code with its last line."
    if code.passed and not reaches_the_result:
        return "Your code is right and your derivation is not: find the step where they part."
    return ""
