#!/bin/sh
# A RUSTC_WRAPPER that instruments one package, so that its dependencies need no new build.
case "$CARGO_CRATE_NAME" in
    build_script_* | *_fuzz_build) exec "$@" ;;
esac
if [ "$CARGO_MANIFEST_DIR" = "$UNITFUZZ_COVERED" ]; then
    exec "$@" -Cinstrument-coverage -Cllvm-args=-runtime-counter-relocation
fi
exec "$@"
