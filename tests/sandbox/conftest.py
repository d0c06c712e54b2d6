import pytest

from graders.sandbox import Limits, Sandbox, confinement_problem

TIGHT = Limits(cell_seconds=0.6, call_seconds=0.3, memory_mb=200, processes=8, disk_mb=4)


def _sandbox(limits, **options):
    if problem := confinement_problem():
        pytest.skip(problem)
    with Sandbox(limits, **options) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def roomy_sandbox():
    yield from _sandbox(Limits(call_seconds=0.3))


@pytest.fixture(scope="session")
def tight_sandbox():
    yield from _sandbox(TIGHT)


@pytest.fixture
def session(roomy_sandbox):
    with roomy_sandbox.session({}) as session:
        yield session


@pytest.fixture
def tight(tight_sandbox):
    with tight_sandbox.session({}) as session:
        yield session
