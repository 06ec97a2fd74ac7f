"""A script that prints its loss after each epoch. It could be in any language."""

import argparse

from numpy_loop import fit

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.01)
parser.add_argument("--width", type=int, default=16)
arguments = parser.parse_args()
for epoch, values in enumerate(fit(arguments.lr, arguments.width, "sgd", epochs=20), 1):
    print(f"epoch {epoch}: val_loss={values['val_loss']:.5f}")
