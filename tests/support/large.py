"""Folded stacks at the sizes that make other viewers give up."""


def wide():
    """111,110 frames."""
    return "".join(
        f"part{i // 10000};group{i // 1000};kind{i // 100};step{i // 10};leaf{i} {i % 7 + 1}\n"
        for i in range(100000)
    )


def deep():
    """2,000 deep, beside a shallow stack."""
    return ";".join(f"level{i}" for i in range(2000)) + " 3\nlevel0;shallow 1\n"
