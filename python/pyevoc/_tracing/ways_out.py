"""What to write in place of a function that cannot be traced."""

_NORMAL_EQUATIONS = "if the columns of a are independent, write np.linalg.solve(a.T @ a, a.T @ b)"
_EIGENVALUES = "np.linalg.eigvalsh can be, for a symmetric matrix such as a.T @ a"
_FUNCTIONS = {
    **dict.fromkeys(["lstsq", "pinv"], _NORMAL_EQUATIONS),
    **dict.fromkeys(["eig", "eigh", "eigvals", "svd"], _EIGENVALUES),
}
_PACKAGES = {
    "numpy.lib._polynomial": "write np.polyval(coefficients, x)",
    "numpy.lib.polynomial": "write np.polyval(coefficients, x)",
    "scipy.integrate": "write the steps of a fixed length with pyevoc.loop, or use np.trapezoid",
    "scipy.interpolate": "np.interp can be traced",
    "scipy.linalg": "write it with `solve`, `inv`, `det`, `cholesky` or `eigvalsh` of np.linalg",
    "scipy.": "write its formula with NumPy, or give the function without pyevoc.trace",
}


def for_function(name: str) -> str:
    """Of NumPy's."""
    return _FUNCTIONS.get(
        name, "write it with other functions of NumPy's; sizes must not depend on the values"
    )


def for_module(name: str) -> str | None:
    """If a trace has failed inside it, where the user can change nothing."""
    return next((hint for start, hint in _PACKAGES.items() if name.startswith(start)), None)
