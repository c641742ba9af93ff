#!/usr/bin/env python
"""The same entry point as the `validator` command."""

from validator_project.__main__ import main

if __name__ == "__main__":
    main()
