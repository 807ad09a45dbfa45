"""What a `Recogniser` finds. The backbone is `gradients`, except where DINOv2 is the point."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scenes import THINGS, on_table, pasted
from support import needs_models, run, write_video

import mentalrot as mr
from mentalrot.benchmarks._photo_sets import case_readers, photo_folder, view_files
from mentalrot.encoders import BACKBONES
from mentalrot.experiments._scenes import cluttered_scene
from mentalrot.things import angle_between, box_overlap


@pytest.fixture(scope="module")
def recogniser(station):
    return mr.load(station[0] / "c.mrot")


def test_all_adds_each_things_best_place(recogniser):
    found = recogniser.find(cluttered_scene(["carton"])[0], all=True)
    assert sorted(each.label for each in found) == sorted(recogniser.labels)
    assert [each.label for each in found if each.listed] == ["carton"] == [found[0].label]


@settings(max_examples=3)
@given(st.integers(0, 99), st.floats(0, 0.9))
def test_all_changes_nothing_that_is_listed_and_a_lower_threshold_only_adds(station, seed, threshold):
    recogniser, photo = mr.load(station[0] / "c.mrot"), cluttered_scene(["carton", "key", "fish"], seed)[0].reduce(2)
    recogniser.threshold = 0.95
    strict = recogniser.find(photo)
    recogniser.threshold = threshold
    listed = recogniser.find(photo)
    assert listed == [each for each in recogniser.find(photo, all=True) if each.listed]
    assert strict == [each for each in listed if each.score >= 0.95]


def test_a_panorama_is_searched(recogniser):
    photo, (box,) = pasted((THINGS["carton"], 150, 0, 9000, 20), ground=Image.new("RGB", (20000, 200), "#bbb"))
    with warnings.catch_warnings(action="error"):
        (found,) = recogniser.find(photo)
    assert box_overlap(found.box, box) > 0.7


def test_a_catalogue_carries_no_folder_names_and_its_summary_sees_a_span(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    (folder := tmp_path / "secret").mkdir()
    THINGS["key"].save(folder / "key.png")
    plain, spanned = (mr.Recogniser("gradients").enrol(None, folder, span=span) for span in (None, 90))
    assert plain._summary() != spanned._summary()
    plain.model = plain.outline_model = folder
    mr.save(plain, tmp_path / "c.mrot")
    assert b"secret" not in (tmp_path / "c.mrot").read_bytes()
    assert mr.load(tmp_path / "c.mrot").model == mr.load(tmp_path / "c.mrot").outline_model == str(folder)


def test_any_frame_gives_the_same_from_any_thread(recogniser):
    pixels = np.asarray(cluttered_scene(["carton"])[0].resize((320, 240)))
    frames = [pixels, Image.fromarray(pixels), pixels / 255, torch.tensor(pixels).permute(2, 0, 1)]
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(recogniser.find, frames)
    assert [each.label for each in first] == ["carton"] and others == [first] * 3


def test_a_box_is_in_the_upright_photo_at_its_full_size(recogniser, tmp_path):
    photo, (truth,) = cluttered_scene(["carton"])
    exif = Image.Exif()
    exif[274] = 6
    photo.resize((3840, 2880)).transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.jpg", exif=exif)
    (found,) = recogniser.find(tmp_path / "a.jpg")
    assert box_overlap(found.box, np.multiply(truth["box"], 6)) > 0.85


@settings(max_examples=4)
@given(st.integers(110, 220), st.integers(-180, 180), st.integers(0, 380), st.integers(0, 220))
def test_the_pose_is_recovered(recogniser, side, roll, x, y):
    photo, (box,) = pasted((THINGS["carton"], side, roll, x, y))
    (found,) = recogniser.find(photo, only="carton")
    assert box_overlap(found.box, box) > 0.8 and angle_between(found.roll, roll) < 5


def test_a_span_gives_azimuths(tmp_path):
    write_video(tmp_path / "turn.mp4", [on_table(each) for each in THINGS.values()])  # its four faces
    recogniser = mr.Recognizer("gradients").enroll("cube", tmp_path / "turn.mp4", span=360)
    found = recogniser.find(on_table(THINGS["fish"], 30))[0]
    assert (found.view, found.azimuth) == ("turn.mp4#2", 180)


@pytest.mark.parametrize("pixels, cause", [(np.zeros((99, 99)), "blank"), (np.eye(8), "too small")])
def test_a_blank_or_tiny_frame_warns_and_stops_no_stream(recogniser, pixels, cause):
    with pytest.warns(UserWarning, match=cause):
        assert recogniser.find(pixels, all=True) == []


def test_a_backbone_is_one_registration_is_loaded_once_and_cannot_be_swapped(monkeypatch):
    made = []

    class Inverted(BACKBONES["gradients"]):
        identity = "inverted"

        def __init__(self, *arguments):
            made.append(super().__init__(*arguments))

        def describe(self, pixels, meanings=False):
            return super().describe(255 - pixels, meanings)

    monkeypatch.setitem(BACKBONES, "inverted", Inverted)
    recogniser, photo = mr.Recogniser("inverted").enrol("carton", THINGS["carton"]), on_table(THINGS["carton"], 70)
    assert [recogniser.find(photo)[0].label for _ in range(2)] == ["carton"] * 2 and len(made) == 1
    recogniser.features = "gradients"
    with pytest.raises(ValueError, match="another backbone"):
        recogniser.find(photo)


@needs_models
def test_dinov2_tells_colours_apart_flags_a_mirror_image_and_finds_the_hidden_and_the_huge():
    red = Image.fromarray(np.array(THINGS["bracket"])[..., [2, 1, 0, 3]])
    recogniser = mr.Recogniser().enrol("blue", THINGS["bracket"]).enrol("red", red).enrol("carton", THINGS["carton"])
    items = (
        (red, 130, 20, 20, 20),
        (ImageOps.mirror(THINGS["bracket"]), 130, 30, 200, 20),
        (THINGS["carton"], 160, 0, 340, 140),
    )
    photo, boxes = pasted(*items, ground=cluttered_scene([])[0].resize((448, 336)))
    photo.paste("#654", (320, 245, 448, 336))
    found = {each.label: each for each in recogniser.find(photo)}
    assert {label: each.mirrored for label, each in found.items()} == {"red": False, "blue": True, "carton": False}
    assert all(
        box_overlap(found[label].box, box) > 0.7 for label, box in zip(("red", "blue", "carton"), boxes, strict=True)
    )
    huge = pasted((THINGS["carton"], 520, 10, -20, -60), ground=Image.new("RGB", (280, 336), "#bbb"))[0]
    assert recogniser.find(huge)[0].label == "carton"


@needs_models
def test_another_word_in_the_same_type_is_not_the_logo():
    def board(word, size):
        picture = Image.new("RGB", (6 * size, 3 * size), "#eee")
        ImageDraw.Draw(picture).text((size, size), word, "black", font_size=size, stroke_width=size // 30)
        return picture

    recogniser, best = mr.Recogniser().enrol("logo", board("Quindra", 90)), {}
    for word in ("Quindra", "Bakery", "Parking", "Tickets", "Quindro"):
        photo = cluttered_scene([])[0].resize((448, 336))
        photo.paste(board(word, 60), (40, 70))
        best[word] = recogniser.find(photo, all=True)[0]
    photo.paste(board("Quindra", 60), (40, 70))
    photo.paste("#a05030", (270, 120, 330, 210))
    assert recogniser.find(photo)[0].score > 0.9  # a letter that is covered is no wrong letter
    assert best.pop("Quindra").score > 0.9 and not best["Tickets"].listed and not best["Quindro"].listed
    assert all(each.score < 0.5 and not each.mirrored for each in best.values())


@needs_models
def test_a_logo_of_several_colours_is_found():
    logo, font = Image.new("RGB", (480, 200), "white"), ImageFont.load_default(100)
    for place, colour in enumerate(["#4080f0", "#e03020", "#f0c020", "#30a050", "#4080f0", "#e03020"]):
        corner = 80 + font.getlength("Zobble"[:place]) + 4 * place, 40
        ImageDraw.Draw(logo).text(corner, "Zobble"[place], colour, font, stroke_width=2)
    photo = cluttered_scene([])[0].resize((448, 336))
    photo.paste(logo.resize((200, 100)), (120, 110))
    (found,) = mr.Recogniser().enrol("logo", logo).find(photo)
    assert box_overlap(found.box, (156, 139, 288, 180)) > 0.7


@needs_models
def test_a_pack_with_far_richer_print_than_any_in_training_is_sure():
    pack, (photo, _) = view_files("cereals")["box19"], case_readers("cereals")[4]()
    (found,) = mr.Recogniser().enrol("pack", pack).find(photo)
    assert found.score > 0.9 and found.box[0] > 0.45 * photo.width


@needs_models
def test_a_carton_that_fills_a_small_photo_is_listed_and_not_as_its_mirror_image():
    photo, (truth,) = case_readers("shelves", tuning=True)[43]()
    best = mr.Recogniser().enrol("carton", view_files("shelves")[truth["label"]]).find(photo)[0]
    assert best.score > 0.5 and not best.mirrored and best.box[2] - best.box[0] > 0.6 * photo.width


def test_any_two_colour_drawing_can_be_enrolled():
    recogniser, rng = mr.Recogniser("gradients"), np.random.default_rng(0)
    for number in range(70):
        picture, colours = Image.new("RGBA", (72, 72)), rng.integers(256, size=(2, 3)).tolist()
        ImageDraw.Draw(picture).rectangle((4, 4, 67, int(rng.integers(30, 68))), tuple(colours[0]))
        ImageDraw.Draw(picture).ellipse((10, 8, *rng.integers(16, 30, 2).tolist()), tuple(colours[1]))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of things that look alike
            recogniser.enrol(str(number), picture)
    assert np.isfinite(recogniser._catalogue.index[0]).all() and len(recogniser.labels) == 70


def test_a_grey_level_of_noise_or_another_number_of_threads_moves_no_score(recogniser):
    photo, threads = np.asarray(cluttered_scene(["bracket", "carton", "fish"], 3)[0]), torch.get_num_threads()
    noisy = (photo + np.random.default_rng(0).integers(-1, 2, photo.shape)).clip(0, 255).astype(np.uint8)
    first, second = ({each.label: each.score for each in recogniser.find(pixels)} for pixels in (photo, noisy))
    torch.set_num_threads(3 - min(threads, 2))
    try:
        third = {each.label: each.score for each in recogniser.find(photo)}
    finally:
        torch.set_num_threads(threads)
    assert len(first) == 3 and second == pytest.approx(first, abs=0.1) and third == pytest.approx(first, abs=1e-3)


def test_things_that_were_boxed_in_one_photo_are_told_apart_by_size(tmp_path):
    def table(*items):
        return pasted(
            *(
                (THINGS[name], side, roll, 20 + 150 * (n % 4), 20 + 200 * (n // 4))
                for n, (name, side, roll) in enumerate(items)
            ),
            ground=Image.new("RGB", (640, 400), "#bbb"),
        )

    kinds = {"small": ("fish", 100), "large": ("fish", 120), "carton": ("carton", 110), "key": ("key", 120)}
    shown, boxes = table(*((*kind, 0) for kind in kinds.values()))
    recogniser, labels = mr.Recogniser("gradients"), ["large", "small", "key", "small", "carton", "large"]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for label, box in zip(kinds, boxes, strict=True):
            recogniser.enrol(label, shown, box=np.add(box, (-5, -5, 5, 5)))
    mr.save(recogniser, tmp_path / "c.mrot")
    photo, boxes = table(*((kinds[label][0], round(0.8 * kinds[label][1]), 50 * n) for n, label in enumerate(labels)))
    found = mr.load(tmp_path / "c.mrot").find(photo)
    assert [[each.label for each in found if box_overlap(each.box, box) > 0.5] for box in boxes] == [
        [each] for each in labels
    ]


def test_a_region_limits_the_search_and_a_cache_spares_the_look(station, tmp_path, monkeypatch):
    truths, find = station[1], ("find", station[0] / "c.mrot", station[0] / "photos" / "full.png", "--json")
    region = ",".join(map(str, np.add(truths["carton"]["box"], (-15, -15, 15, 15)).clip(0, (640, 480) * 2)))
    ((found,),) = (each["found"] for each in run(*find, "--region", region, "--cache", tmp_path).json)
    assert found["label"] == "carton" and box_overlap(found["box"], truths["carton"]["box"]) > 0.8
    assert "does not lie inside" in run(*find, "--region", "0,0,900,90").err
    whole = run(*find, "--cache", tmp_path).json
    monkeypatch.setattr("mentalrot.finding._looking.Looker.look", None)
    assert run(*find, "--cache", tmp_path).json == whole and len(whole[0]["found"]) == 3


@needs_models
def test_a_washer_keeps_its_hole_when_it_is_enrolled_and_found():
    folder = photo_folder("bolts")
    recogniser = mr.Recogniser().enrol("washer", sorted((folder / "things/washer").iterdir())[0])
    (view,) = recogniser.pictures("washer")
    assert view[128, 128, 3] == 0 and view[128, 30, 3] == 255
    table = Image.new("RGB", (400, 300), (20, 170, 210))
    table.paste(ring := Image.fromarray(view).resize((90, 90)), (150, 100), ring)
    (found,) = recogniser.find(table)
    (polygon,) = map(np.float32, found.outline)
    assert [cv2.pointPolygonTest(polygon, (x, 145), False) for x in (146, 162, 195, 228)] == [-1, 1, -1, 1]
