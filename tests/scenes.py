"""Photos of the drawn things, in which every answer is known."""

from PIL import Image

from mentalrot.experiments._scenes import cluttered_scene, drawn_things, prepared

THINGS = drawn_things()
ODD = '=<b>é "x"'
FAST = "--features", "gradients"


def pasted(*items, ground=None):
    """A photo with each (picture, side, roll, x, y) on it, and their boxes."""
    photo, boxes = ground or cluttered_scene([])[0], []
    for picture, side, roll, x, y in items:
        thing = prepared(picture, side, roll)
        photo.paste(thing, (x, y), thing)
        boxes.append((x, y, x + thing.width, y + thing.height))
    return photo, boxes


def on_table(picture, roll=0):
    return pasted((picture, 150, roll, 40, 40), ground=Image.new("RGB", (256, 256), "#bbb"))[0]
