#!/usr/bin/env python
from kbapp.cli import main

if __name__ == "__main__":
    main()
