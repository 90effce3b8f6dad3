"""Alignments, trees and the models of their evolution; nothing here knows of Rev."""
