"""What cucov does inside a Python that runs under `cucov run`. `startup` says when each module is loaded."""
