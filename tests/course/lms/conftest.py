import pytest

from tests.course.lms.downloads import Course


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)
