"""Runs a script with a fault planted in Triton: faulty.py FAULT SCRIPT [ARGUMENT]...

An atomic scatter whose mask must be broadcast is refused if FAULT is "refuse", and loses that mask
if FAULT is "unmask".
"""

import runpy
import sys

from triton.experimental.gluon.language._semantic import GluonSemantic

fault, sound = sys.argv[1], GluonSemantic._broadcast_shared_scatter_operands


def faulty(self, tile, values, indices, mask=None):
    operands = sound(self, tile, values, indices, mask)
    if mask is None or mask.shape == operands[2].shape:
        return operands
    if fault == "refuse":
        raise ValueError("a planted fault: cannot broadcast the mask")
    return (*operands[:2], None)


GluonSemantic._broadcast_shared_scatter_operands = faulty
sys.argv = sys.argv[2:]
runpy.run_path(sys.argv[0], run_name="__main__")
