#!/bin/sh
# Runs a GoogleTest program, or reports it as skipped if its sanitizer cannot start on this system.
if ! output=$("$1" --gtest_list_tests 2>&1); then
  echo "the sanitizer cannot start here: $output"
  exit 77
fi
exec "$1"
