"""Bad archives are refused in a line, and one student's stops no one else."""

import stat
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graders.course.lms import attempts, collecting
from graders.errors import GradmarkError
from tests.course.lms.downloads import Course, zipped

BOB = {"bob_12_902_ps1.ipynb": "B"}


def encrypted(files):
    data = bytearray(zipped(files))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth else {"ps1.ipynb": ""})


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(attempts, "MAX_ATTEMPT_BYTES", 50_000)
    monkeypatch.setattr(attempts, "MAX_ATTEMPT_FILES", 20)
    monkeypatch.setattr(collecting, "MAX_DOWNLOAD_BYTES", 500_000)
    monkeypatch.setattr(collecting, "MAX_DOWNLOAD_FILES", 100)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<html>Please log in</html>", "not a zip"),
        (zipped(BOB)[:-30], "incomplete"),
        (encrypted(BOB), "password"),
        (zipped({"all.zip": encrypted(BOB)}), "password"),
        (zipped({}), "no student's work"),
        (zipped({"../ada.ipynb": ""}), "leads out"),
        (zipped({"ada.ipynb": "0" * 600_000}), "limit"),
        (zipped({f"{n}.ipynb": "" for n in range(101)}), "limit of 100 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_download_is_refused_before_anything_is_written(course, tmp_path, data, cause):
    with pytest.raises(GradmarkError, match=cause) as refusal:
        course.collect(data)
    assert "\n" not in str(refusal.value)
    assert not (tmp_path / "submitted").exists()


@pytest.mark.parametrize(("name", "cause"), [("absent.zip", "not exist"), ("", "overlaps")])
def test_a_bad_path_is_refused(course, tmp_path, name, cause):
    with pytest.raises(GradmarkError, match=cause):
        course.collect(tmp_path / name)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"no zip", "not a zip"),
        (encrypted({"ps1.ipynb": ""}), "password"),
        (nested(attempts.MAX_NESTING), "zips within zips"),
        (zipped({"ps1.ipynb": "0" * 60_000}), "limit"),
        (zipped({f"{n}.py": "" for n in range(21)}), "limit of 20 files"),
        (zipped({"../../../bob/ps1/ps1.ipynb": "forged"}), "leads out"),
        (zipped({"..\\..\\x.ipynb": ""}), "leads out"),
        (zipped({"/x.ipynb": ""}), "leads out"),
        (zipped({"C:\\x.ipynb": ""}), "leads out"),
        (zipped({"d/" * 400 + "x.ipynb": ""}), "longer than"),
        (zipped({link("ps1.ipynb"): "../../bob/ps1/ps1.ipynb"}), "link"),
        (zipped({"ps1.ipynb": "x"}).replace(b"ps1.ipynb", b"ps2.ipynb", 1), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_students_bad_zip_stops_no_one_else(course, data, cause):
    [file] = course.collect(BOB | {"ada_11_901_work.zip": data}).unplaced
    assert file.name.startswith("ada_11_901_work.zip") and cause in file.reason
    notebooks = {name: data for name, data in course.submitted.items() if "ipynb" in name}
    assert notebooks == {"bob/ps1/ps1.ipynb": b"B"}


def test_one_student_cannot_use_up_the_limits_of_the_class(course):
    swollen = zipped({f"{n}.zip": zipped({"x": "0" * 45_000}) for n in range(11)})
    course.collect({"ada_1_1_a.zip": swollen, "bob_2_2_b.zip": zipped({"ps1.ipynb": "B" * 9_000})})
    assert "bob/ps1/ps1.ipynb" in course.submitted


def test_a_huge_file_is_left_out_but_not_the_notebook_beside_it(course):
    collection = course.collect({"ada/data.csv": "0" * 60_000, "ada/ps1.ipynb": "A"})
    assert [file.name for file in collection.unplaced] == ["ada/data.csv"]
    assert course.submitted == {"ada/ps1/ps1.ipynb": b"A"}


def test_links_in_a_folder_are_not_followed(course, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    (folder / "ada.ipynb").write_text("A")
    (folder / "bob.ipynb").symlink_to(folder / "ada.ipynb")
    (folder / "cy").symlink_to(folder)
    assert {file.name for file in course.collect(folder).unplaced} == {"bob.ipynb", "cy"}
    assert list(course.submitted) == ["ada/ps1/ada.ipynb"]


@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), min_size=1, max_size=4))
def test_any_damage_to_a_students_zip_spares_the_others(tmp_path_factory, changes):
    data = bytearray(zipped({"ps1.ipynb": "some work", "é/x.py": "more"}))
    for place, byte in changes:
        data[place % len(data)] = byte
    course = Course(tmp_path_factory.mktemp("course"))
    course.collect(BOB | {"ada_11_901_work.zip": bytes(data)})
    assert course.submitted["bob/ps1/ps1.ipynb"] == b"B"
