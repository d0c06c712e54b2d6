"""What the warm parent loads once, so that no student's process has to."""

import importlib
import re
from collections.abc import Iterable
from contextlib import suppress

from graders.pages import load_templates

# The names come from students, and importing runs code unconfined, in the parent of everyone's
# process. So only libraries that are known to do nothing but load are imported.
_LIBRARY = re.compile(
    r"(autograd|matplotlib|mpl_toolkits|networkx|numpy|pandas|PIL|scipy|seaborn|sklearn"
    r"|statsmodels|sympy|csv|decimal|fractions|statistics|timeit|unittest)(\.[a-zA-Z]\w*)*"
)
_NOT_FOR_EVERYONE = re.compile(r"\.(tests?|conftest|setup|f2py|distutils|experimental|backends)\b")
_ALWAYS = ["numpy.linalg", "numpy.random", "graders.notebook"]

# Takes the paths that nearly every notebook takes.
REHEARSAL = [
    "import numpy as np\nfrom graders import *\nprint(np.linalg.inv(np.eye(2)))",
    'e = Gradient("log(x^T x)", x=Vector("n"))',
    "def f(x):\n    return x\nassert np.allclose(f(1.0), 1.0)\nf(np.ones(2))",
    "raise NotImplementedError",
    "%pwd",
]


def import_libraries(names: Iterable[str]) -> None:
    load_templates()
    for name in _ALWAYS:
        importlib.import_module(name)
    for name in names:
        if _LIBRARY.fullmatch(name) and not _NOT_FOR_EVERYONE.search(name):
            with suppress(Exception):  # the student's own import will report it
                importlib.import_module(name)
