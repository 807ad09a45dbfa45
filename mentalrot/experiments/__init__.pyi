from ._running import Results as Results
from ._reproduce import EXPERIMENTS as EXPERIMENTS
from ._reproduce import reproduce as reproduce
from ._demo import demo as demo
from ._finding_demo import finding_demo as finding_demo
from ._samples import write_samples as write_samples
