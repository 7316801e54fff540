# shellcheck shell=sh
# cmark, by John MacFarlane (BSD 2-clause licence), turning Markdown into HTML and into wrapped
# Markdown.

describe() {
  split validation
  fetch main/c/cmark/cmark_0.30.2.orig.tar.gz \
    6c7d2bcaea1433d977d8fed0b55b71c9d045a7cdf616e3cd2dce9007da753db3
  sed 's/#cmakedefine/#define/' src/config.h.in >src/config.h
  sed -e 's/@PROJECT_VERSION_MAJOR@/0/' -e 's/@PROJECT_VERSION_MINOR@/30/' \
    -e 's/@PROJECT_VERSION_PATCH@/2/' src/cmark_version.h.in >src/cmark_version.h
  printf '#define CMARK_EXPORT\n' >src/cmark_export.h
  compile -Isrc -- src/*.c
}

workload() {
  "$PROGRAM" --smart --validate-utf8 "$INPUT/text.md" >html
  "$PROGRAM" --to commonmark --width 72 "$INPUT/text.md" >wrapped
  cksum html wrapped
}
