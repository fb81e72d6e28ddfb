"""Open damaged files of every format. Run it for a longer search: python damage.py SEEDS FOLDER

It is a program of its own, so that a crash or a hang in compiled code fails only one test.
"""

import io
import random
import resource
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
from sample_files import X, binary_files, saved, text_files

import lowdim

MODELS = Path(__file__).parent / "workflow/models/format2"
MOST_GROWTH_KIB = 2**19


def damaged(data, rng):
    if data.startswith(b"PK") and rng.random() < 0.8:
        return with_damaged_member(data, rng)
    # Long runs of zeros are padding, where damage would do nothing.
    used = np.flatnonzero(np.convolve(np.frombuffer(data, np.uint8) > 0, np.ones(8), "same"))
    at = min(int(rng.choice(used)), len(data) - 1)
    new, replaced = rng.choice(
        [
            (rng.randbytes(1), 1),
            (bytes([data[at] ^ 1 << rng.randrange(8)]), 1),
            (str(rng.randrange(10)).encode(), 1),
            (rng.choice([b"\xff\xff\xff\x7f", b"\xff" * 4, bytes(4)]), 4),
            (rng.choice([b"9" * 10, b'"', b"-", b"\n", b"e9"]), 0),
            (b"", len(data)),
        ]
    )
    return data[:at] + new + data[at + replaced :]


def with_damaged_member(data, rng):
    """Under a true checksum, so that the damage reaches the member's parser."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
        names = old.namelist()
        chosen = rng.choice([*names, *(n for n in names * 4 if "sheet1" in n or ".json" in n)])
        for name in names:
            new.writestr(name, damaged(old.read(name), rng) if name == chosen else old.read(name))
    return file.getvalue()


def known_crashes(files):
    """Each of these crashes or hangs the format's own library."""

    def changed(kind, at, new):
        return files[kind][:at] + new + files[kind][at + len(new) :]

    offsets = {"indices": np.zeros(0, int), "indptr": [0, 10**6, 0, 0], "data": np.zeros(0)}
    return {
        "zero byte": changed("mtx", files["mtx"].index(b"\n3 1"), b"\0"),
        "unknown element": changed("mat", 176, b"\x74"),
        "no imaginary part": changed("mat", 145, b"\x08") + files["mat"][128:],
        "empty heap object": changed("h5ad", files["h5ad"].index(b"GCOL") + 16, bytes(16)),
        "backward offsets": saved(np.savez, format="csc", shape=X.shape, **offsets),
    }


def apply_model(path):
    lowdim.load(path).transform(MODELS / "new_rows.csv")


def attempt(open_file, name, data, path):
    """Whether the file was answered. Any error but an `InputError` ends the program."""
    print(name, flush=True)
    path.write_bytes(data)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    try:
        open_file(path)
    except lowdim.InputError:
        return False
    finally:
        assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < MOST_GROWTH_KIB
    return True


def main(seeds, path):
    warnings.simplefilter("ignore")
    files = binary_files() | text_files()
    for name, data in known_crashes(files).items():
        assert not attempt(lowdim.read, name, data, path)
    models = {name: (MODELS / name).read_bytes() for name in ("pca.lowdim", "corr.lowdim")}
    for kind, data in (files | models).items():
        open_file = apply_model if kind in models else lowdim.read
        assert attempt(open_file, kind, data, path)
        for seed in range(seeds):
            attempt(open_file, f"{kind}, seed {seed}", damaged(data, random.Random(seed)), path)


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]) / "damaged")
