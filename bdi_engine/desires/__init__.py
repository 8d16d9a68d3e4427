"""Which goals are wanted now, which plans apply, and in what order."""
