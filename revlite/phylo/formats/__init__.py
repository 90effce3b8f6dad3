"""Reads and writes the files that hold alignments, trees and taxa."""
