"""Training code as a user would write it, in a module that is quick to import."""


def descending(x, epochs=12):
    for epoch in range(1, epochs + 1):
        yield {"loss": (x - 2) ** 2 + 1 / epoch, "epoch": epoch}


def annotated(x: Unimported):  # noqa: F821
    return x * x
