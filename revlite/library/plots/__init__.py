"""Pictures: R's plotting functions, and `plot` for distributions, runs, trees and models."""
