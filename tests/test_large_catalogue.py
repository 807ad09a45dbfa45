"""A catalogue that stays on disk answers as one in memory does, takes small changes in place, and survives a kill."""

import copy
import os
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import ODD, THINGS
from support import run

import mentalrot as mr
from mentalrot.finding import _keeping, _stored_things, _whole_photo
from mentalrot.io import Record, _records, read_records, write_records


@pytest.fixture(scope="module")
def crowd(station):
    """The station's three things, and a key under so many labels that the catalogue is a large one."""
    recogniser = mr.load(station[0] / "c.mrot").enrol("key", THINGS["key"])
    keys = (recogniser._catalogue["key"].labelled(f"key {number}") for number in range(_keeping.MOST_WHOLE))
    recogniser._catalogue = recogniser._catalogue.holding(keys)
    return recogniser


@pytest.fixture
def large(crowd, tmp_path):
    mr.save(crowd, tmp_path / "large.mrot")
    return tmp_path / "large.mrot"


def test_it_answers_as_in_memory_and_reads_only_the_things_that_it_ranks(crowd, large, station, monkeypatch):
    monkeypatch.setattr("mentalrot.finding._shortlist.RANKED", 8)
    _stored_things._body.cache_clear()
    opened, in_memory, photo = mr.load(large), copy.copy(crowd), station[0] / "photos" / "full.png"
    assert opened.views == crowd.views and not _stored_things._body.cache_info().currsize
    large.unlink()
    opened.shortlist = in_memory.shortlist = 4
    found, expected = opened.find(photo), in_memory.find(photo)
    assert {each.label for each in found} == set(station[1]) and _stored_things._body.cache_info().currsize == 8
    assert [(each.label, each.score) for each in found] == [
        (each.label, pytest.approx(each.score)) for each in expected
    ]


def test_the_commands_change_it_in_place_and_erase_what_is_removed(crowd, large, tmp_path):
    before, carton = large.stat(), crowd._catalogue["carton"].pictures[0].tobytes()
    THINGS["fish"].save(tmp_path / "trout.png")
    for change in ([tmp_path / "trout.png", "--add"], ["--rename", ODD, "bracket"]):
        assert run("enrol", "-o", large, *change).status == 0
    assert carton in large.read_bytes() and run("enrol", "-o", large, "--remove", "carton").status == 0
    assert carton not in large.read_bytes()
    assert large.stat().st_ino == before.st_ino and large.stat().st_size < 1.05 * before.st_size
    labels = [each["label"] for each in run("enrol", "--list", large, "--json").json]
    assert {each for each in labels if "key" not in each} == {"bracket", "fish", "trout"}
    np.testing.assert_equal(mr.load(large).pictures("bracket"), crowd.pictures(ODD))
    assert "is not a model" in run("fit", tmp_path / "trout.png", "-o", large).err


def test_a_large_catalogue_of_format_2_becomes_one_of_records_and_back(crowd, tmp_path, monkeypatch):
    path = tmp_path / "old.mrot"
    with monkeypatch.context() as released:
        released.setattr(_keeping, "MOST_WHOLE", 2000)
        mr.save(copy.copy(crowd).reject("fish", THINGS["key"]), path)
    old = mr.load(path)
    mr.save(old, path)
    new = mr.load(path)
    assert _records.holds_records(path) and new.negatives == old.negatives != {}
    np.testing.assert_equal(*(_keeping._whole(each._catalogue.things) for each in (new, old)))
    mr.save(new.remove(*new.labels[3:]), path)
    assert not _records.holds_records(path) and mr.load(path).labels == crowd.labels[:3]


@pytest.mark.parametrize("flushes, is_changed", [(0, False), (1, True)])
def test_the_file_is_whole_at_each_step_of_a_change(flushes, is_changed, crowd, large, monkeypatch):
    copies = []
    monkeypatch.setattr(os, "fsync", lambda _: copies.append(shutil.copy(large, f"{large}.{len(copies)}")))
    mr.save(mr.load(large).remove("carton").enrol("trout", THINGS["fish"]), large)
    killed = mr.load(copies[flushes])
    assert ("trout" in killed.labels, "carton" not in killed.labels) == (is_changed, is_changed)
    assert all(killed.pictures(label) for label in killed.labels)
    mr.save(killed.remove("key 0"), copies[flushes])
    assert mr.load(copies[flushes]).labels == killed.labels


def test_a_damaged_thing_is_an_error_that_names_the_file(crowd, large):
    picture = crowd._catalogue["carton"].pictures[0].tobytes()
    large.write_bytes(large.read_bytes().replace(picture, picture[::-1]))
    with pytest.raises(ValueError, match=r"large\.mrot: cut off or damaged"):
        mr.load(large).pictures("carton")


def test_a_photo_may_show_more_things_than_one_shortlist_holds(station, monkeypatch):
    recogniser = mr.load(station[0] / "c.mrot")
    recogniser.shortlist = 2
    monkeypatch.setattr(_whole_photo, "CROWDED", 2)
    assert {each.label for each in recogniser.find(station[0] / "photos" / "full.png")} == set(station[1])


@given(st.lists(st.tuples(st.integers(0, 3), st.lists(st.binary(max_size=9), max_size=3)), max_size=5))
def test_any_series_of_changes_reads_back(tmp_path_factory, changes):
    path, held = tmp_path_factory.mktemp("heap") / "heap", [bytes([number]) * 2000 for number in range(20)]
    write_records(path, [Record(each.__bytes__) for each in held], {}, None)
    for dropped, added in changes:
        write_records(path, [*read_records(path)[0][dropped:], *(Record(each.__bytes__) for each in added)], {}, None)
        held = held[dropped:] + added
        assert [each.read() for each in read_records(path)[0]] == held
