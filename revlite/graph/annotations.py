"""Rev's basic types as Python annotations, for declarations and for kernels alike."""

from typing import Annotated, TypeAlias

from revlite.graph import types
from revlite.jit import Ints, Matrix, Vector

Bool: TypeAlias = Annotated[bool, types.BOOL]
String: TypeAlias = Annotated[str, types.STRING]
Integer: TypeAlias = Annotated[int, types.INTEGER]
Natural: TypeAlias = Annotated[int, types.NATURAL]
IntegerPos: TypeAlias = Annotated[int, types.INTEGER_POS]
Real: TypeAlias = Annotated[float, types.REAL]
RealPos: TypeAlias = Annotated[float, types.REAL_POS]
Probability: TypeAlias = Annotated[float, types.PROBABILITY]
Number: TypeAlias = Annotated[float, types.INTEGER, types.REAL]  # a whole number stays whole

Integers: TypeAlias = Annotated[Ints, types.INTEGER.vector]
Naturals: TypeAlias = Annotated[Ints, types.NATURAL.vector]
Reals: TypeAlias = Annotated[Vector, types.REAL.vector]
RealPositives: TypeAlias = Annotated[Vector, types.REAL_POS.vector]
Probabilities: TypeAlias = Annotated[Vector, types.PROBABILITY.vector]
Numbers: TypeAlias = Annotated[Vector, types.INTEGER.vector, types.REAL.vector]
Simplex: TypeAlias = Annotated[Vector, types.SIMPLEX]
MatrixReal: TypeAlias = Annotated[Matrix, types.MATRIX]
SymmetricMatrix: TypeAlias = Annotated[Matrix, types.SYMMETRIC_MATRIX]
