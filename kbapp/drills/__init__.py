"""Fault drills: each kind of work is interrupted by each kind of fault, in a throwaway installation."""
