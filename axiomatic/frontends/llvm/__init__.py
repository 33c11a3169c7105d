"""C, C++ and LLVM text to a program with an image."""

from axiomatic.frontends.llvm.linker import link

__all__ = ["link"]
