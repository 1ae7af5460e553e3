"""Builds the Cython extensions. Set FEDTSC_BOUNDS_CHECKS=1 to compile index checks into them."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

checked = os.environ.get("FEDTSC_BOUNDS_CHECKS") == "1"
extensions = [
    # No fused multiply-add: every party's processor must round a window the same way.
    Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        extra_compile_args=["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"],
    )
    for source in sorted(Path().glob("fedtsc_*/**/*.pyx"))
]
directives = {"language_level": 3, "boundscheck": checked, "wraparound": False, "cdivision": True}
setup(ext_modules=cythonize(extensions, build_dir="build", compiler_directives=directives, force=checked))
