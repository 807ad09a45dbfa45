"""What is cut out of an enrolled picture, on pictures whose right mask is known."""

import io

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps
from support import needs_models, run

import mentalrot as mr
from mentalrot.encoders import BACKBONES, load_owlvit, load_sam
from mentalrot.experiments._scenes import drawn_things
from mentalrot.things import Networks, NothingToCutOut, centred, cut_out

CPU = torch.device("cpu")
FISH = drawn_things()["fish"]


@pytest.fixture(scope="module")
def with_sam():
    networks = Networks(*(load(None, CPU) for load in (BACKBONES["dinov2"], load_sam, load_owlvit)))
    return lambda picture, box=None: cut_out(np.asarray(picture), networks, box)


@pytest.fixture(scope="module")
def by_colour():
    return lambda picture, box=None: cut_out(np.asarray(picture), Networks(BACKBONES["gradients"](None, CPU)), box)


@pytest.fixture(params=["by_colour", pytest.param("with_sam", marks=needs_models)])
def cut(request):
    return request.getfixturevalue(request.param)


def agreement(view, thing):
    "The IoU of a view's mask with that of `thing`, which is an RGBA picture or else is meant whole."
    pixels = np.asarray(thing.convert("RGBA"))
    mask, truth = view[..., 3] > 127, centred(pixels, pixels[..., 3] > 127)[..., 3] > 127
    return (mask & truth).sum() / (mask | truth).sum()


def pasted(ground, thing, place):
    ground = ground.copy()
    ground.paste(thing, place, thing)
    return ground


def as_jpeg(picture):
    picture.save(file := io.BytesIO(), "JPEG", quality=85)
    return Image.open(file)


def table():
    "Grained wood, lit from one side."
    random = np.random.default_rng(0)
    light = np.linspace(0.7, 1.2, 560) * (1 + 0.12 * random.normal(size=(440, 1))) + 0.03 * random.normal(
        size=(440, 560)
    )
    return Image.fromarray((light[..., None] * (110, 95, 80)).clip(0, 255).astype(np.uint8))


def titled(ground):
    pen = ImageDraw.Draw(ground)
    pen.text((30, 30), "FIELD\nNOTES", "white", ImageFont.load_default(64), stroke_width=1)
    pen.text((60, 360), "Anna Morris", "white", ImageFont.load_default(34), stroke_width=1)
    return ground


def test_a_cover_on_a_plain_ground_is_kept_whole_with_or_without_a_margin(cut):
    cover = titled(Image.new("RGB", (300, 420), (20, 60, 150)))
    assert agreement(cut(cover), cover) > 0.98
    assert agreement(cut(ImageOps.expand(cover, 60, "white")), cover) > 0.98


def test_a_logo_keeps_all_its_letters(cut):
    logo = Image.new("RGBA", (520, 200))
    ImageDraw.Draw(logo).text((150, 50), "V o r l i x", "black", ImageFont.load_default(80), stroke_width=3)
    ImageDraw.Draw(logo).ellipse((30, 50, 130, 150), outline="black", width=14)
    assert agreement(cut(pasted(Image.new("RGB", logo.size, "white"), logo, (0, 0))), logo) > 0.8


def test_a_small_thing_in_a_large_picture_gets_a_fine_mask(cut):
    assert agreement(cut(pasted(Image.new("RGB", (3200, 2400), "#456"), FISH, (2200, 300))), FISH) > 0.93


def test_black_bars_and_clear_corners_change_nothing(by_colour):
    photo = pasted(Image.new("RGB", (560, 440), (200, 200, 195)), FISH, (70, 20))
    rounded, alpha = photo.copy(), Image.new("L", photo.size)
    ImageDraw.Draw(alpha).rounded_rectangle((0, 0, 559, 439), 24, 255)
    rounded.putalpha(alpha)
    for picture in (rounded, ImageOps.expand(photo, (0, 150)), ImageOps.expand(photo, (90, 0))):
        np.testing.assert_array_equal(by_colour(picture), by_colour(photo))


def test_true_transparency_needs_no_network():
    card = ImageOps.expand(titled(Image.new("RGBA", (300, 420), "navy")), 2)
    for thing in (FISH, card):
        assert agreement(cut_out(np.asarray(thing), Networks(None, object(), object())), thing) == 1


def test_a_box_round_the_whole_picture_keeps_it_whole(cut):
    photo = pasted(table(), FISH, (70, 20))
    assert agreement(cut(photo, (0, 0, *photo.size)), photo) == 1


@needs_models
def test_a_photo_gives_the_thing_without_its_shadow_table_or_frame(with_sam):
    shadow = Image.new("RGBA", FISH.size)
    shadow.putalpha(FISH.getchannel("A").point(lambda alpha: alpha // 3))
    photo = pasted(pasted(table(), shadow, (88, 44)), FISH, (70, 20))
    assert agreement(with_sam(as_jpeg(ImageOps.expand(ImageOps.expand(photo, (0, 100)), 20, "white"))), FISH) > 0.9
    assert agreement(with_sam(photo, np.add(FISH.getbbox(), (70, 20, 70, 20)).tolist()), FISH) > 0.9


@needs_models
def test_a_thin_thing_comes_out_whole(with_sam):
    pencil = Image.new("RGBA", (400, 300))
    ImageDraw.Draw(pencil).line((20, 270, 380, 30), "goldenrod", 12)
    assert agreement(with_sam(pasted(table(), pencil, (80, 70))), pencil) > 0.75


@needs_models
def test_lettering_tells_a_cover_from_the_photo_on_it(with_sam):
    photo = pasted(table().resize((330, 420)), FISH.resize((210, 200)), (60, 170))
    assert agreement(with_sam(photo), photo) < 0.8
    assert agreement(with_sam(titled(photo)), photo) > 0.98


@needs_models
@pytest.mark.parametrize("margin", [0, 3])
def test_a_close_box_round_a_pale_tablet_takes_in_no_ground(with_sam, margin):
    tablet, noise = Image.new("RGBA", (64, 40)), np.random.default_rng(0).normal(0, 3, (200, 260, 1))
    ImageDraw.Draw(tablet).ellipse((0, 0, 63, 39), (226, 222, 208), (205, 202, 190), 2)
    ground = Image.fromarray((noise + (200, 200, 198)).astype(np.uint8))
    photo = as_jpeg(pasted(ground, tablet, (100, 80)).filter(ImageFilter.GaussianBlur(0.8)))
    assert agreement(with_sam(photo, (100 - margin, 80 - margin, 164 + margin, 120 + margin)), tablet) > 0.88


@needs_models
def test_a_bare_table_is_refused(with_sam):
    with pytest.raises(NothingToCutOut, match="nothing stands out"):
        with_sam(table())


@pytest.mark.parametrize("box", [None, (50, 50, 206, 206)])
def test_a_view_that_is_too_blurred_is_refused_by_name(box, tmp_path):
    picture = Image.new("RGB", (256, 256), "#ddd")
    ImageDraw.Draw(picture).ellipse((68, 68, 188, 188), "#a02020")
    for blur in (4, 20):
        picture.filter(ImageFilter.GaussianBlur(blur)).save(tmp_path / f"blur {blur}.png")
    recogniser = mr.Recogniser("gradients").enrol("soft", tmp_path / "blur 4.png", box=box)
    with pytest.raises(ValueError, match="blur 20.png: .* too blurred"):
        recogniser.enrol("smeared", tmp_path / "blur 20.png", box=box)


def test_with_gradients_a_washer_keeps_its_hole_when_it_is_enrolled_and_in_its_outline(tmp_path):
    def washer(size, corner):
        picture, (x, y) = Image.new("RGB", size, "#c8d8c8"), corner
        ImageDraw.Draw(picture).ellipse((x, y, x + 120, y + 120), None, "#504858", 26)
        return picture

    recogniser = mr.Recogniser("gradients").enrol("washer", washer((200, 200), (40, 40)))
    assert recogniser.pictures("washer")[0][128, [10, 128], 3].tolist() == [255, 0]
    mr.save(recogniser, tmp_path / "c.mrot")
    washer((320, 240), (150, 70)).save(tmp_path / "a.png")
    (found,) = run("find", tmp_path / "c.mrot", tmp_path / "a.png", "--coco").json["annotations"]
    assert found["area"] == pytest.approx(np.pi * (60**2 - 34**2), rel=0.12)
