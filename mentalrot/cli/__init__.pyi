from ._output import print_records as print_records
from ._output import write_out as write_out
from ._arguments import add_command as add_command
from ._arguments import add_styles as add_styles
from ._arguments import positive_integer as positive_integer
from ._cli import main as main
from ._cli import make_parser as make_parser
from ._cli import nbdev_test as nbdev_test
