# shellcheck shell=sh
# Expat, by James Clark and the Expat maintainers (MIT licence), with its xmlwf checking an XML
# file with and without namespaces and writing it in canonical form.

describe() {
  split test
  fetch main/e/expat/expat_2.5.0.orig.tar.gz \
    ab00ee05c7067fd10a35c5d2a4922ebba746ddd50ff83b79c828da17bbdf1757
  printf '#define %s\n' 'BYTEORDER 1234' 'XML_CONTEXT_BYTES 1024' XML_DTD XML_NS HAVE_UNISTD_H \
    >expat/expat_config.h
  # The hash salt is fixed, so that every run does the same work.
  compile -Iexpat -Iexpat/lib -DHAVE_ARC4RANDOM '-Darc4random()=1' -- expat/lib/xmlparse.c \
    expat/lib/xmlrole.c expat/lib/xmltok.c expat/xmlwf/codepage.c expat/xmlwf/unixfilemap.c \
    expat/xmlwf/xmlfile.c expat/xmlwf/xmlwf.c
}

workload() {
  cp "$INPUT/data.xml" .
  mkdir canonical
  "$PROGRAM" data.xml data.xml
  "$PROGRAM" -n -r data.xml data.xml
  "$PROGRAM" -d canonical data.xml
  cksum canonical/data.xml
}
