"""The mathematics: pure NumPy functions that know nothing of files, engines or dates."""

from patronage.models.bg_bb import BG_BB
from patronage.models.bg_nbd import BG_CNBD_K, BG_NBD, MBG_CNBD_K, MBG_NBD
from patronage.models.pareto_nbd import PARETO_NBD

PURCHASE_MODELS = {
    model.name: model for model in (PARETO_NBD, BG_NBD, MBG_NBD, BG_CNBD_K, MBG_CNBD_K, BG_BB)
}
