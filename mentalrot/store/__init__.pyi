from ._saving import fingerprint as fingerprint
from ._saving import load as load
from ._saving import save as save
