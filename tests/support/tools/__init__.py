# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The parts of ./dev that are too much for a shell script, and their tests."""
