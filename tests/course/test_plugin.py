"""nbgrader's own commands, with the course's config and without it."""

import shutil

from nbgrader.api import Gradebook

from tests.course.school import RIGHT, SYMMETRIC, School, run

WRONG = RIGHT | {"quadratic_grad": SYMMETRIC}


def test_the_exchange_and_nbgraders_commands_give_our_results(tmp_path):
    (exchange := tmp_path / "exchange").mkdir()
    shared = (
        f"c.CourseDirectory.course_id = 'calculus'\nc.Exchange.root = '{exchange}'\n"
        f"c.Exchange.cache = '{tmp_path / 'cache'}'\n"
    )
    school = School(tmp_path / "course", config=shared)
    (home := tmp_path / "home").mkdir()
    (home / "nbgrader_config.py").write_text(f"c = get_config()\n{shared}")

    school.run("nbgrader generate_assignment hw")
    school.run("nbgrader release_assignment hw")
    run(home, "nbgrader fetch_assignment hw")
    assert "A + A.T" not in (home / "hw/hw.ipynb").read_text()
    shutil.copy(
        school.release().submit("by-mail", school.notebook(WRONG), "mine.ipynb"),
        home / "hw/mine.ipynb",
    )
    (home / "hw/hw.ipynb").unlink()
    run(home, "nbgrader submit hw")
    school.run("nbgrader collect hw")
    school.run("nbgrader autograde hw")
    through_nbgrader = school.export()
    school.run("nbgrader generate_feedback hw")
    school.run("nbgrader release_feedback hw")
    run(home, "nbgrader fetch_feedback hw")

    (page,) = (home / "hw/feedback").rglob("mine.html")
    assert "symmetric" in page.read_text()
    assert [each["score"] for each in through_nbgrader.values()] == [3, 3]
    school.run("gradmark grade hw --force")
    assert school.export() == through_nbgrader


def test_without_the_config_grade_is_pass_or_fail(tmp_path):
    school = School(tmp_path).release()
    (tmp_path / "nbgrader_config.py").unlink()
    school.submit("bob", school.notebook(WRONG))
    run(tmp_path, "nbgrader generate_assignment hw --force", on_path=True)
    run(tmp_path, "nbgrader autograde hw", on_path=True)
    with Gradebook(f"sqlite:///{tmp_path}/gradebook.db") as gradebook:
        assert gradebook.find_submission("hw", "bob").score == 2
    assert school.export()["bob"]["score"] == 2
    assert school.grade()["bob"].score == 3  # over the read-only files that stock leaves
