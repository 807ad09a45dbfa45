from ._cli import main as main
from ._cli import make_parser as make_parser
from ._cli import nbdev_test as nbdev_test
