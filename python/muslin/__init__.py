"""A fast cloth simulator for the CPU. Units are SI and z is up."""

from ._machine import apply_simd_setting, build_info

__all__ = [
    "build_info",
]

apply_simd_setting()
