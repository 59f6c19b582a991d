has_both_rows() { [ "$(hwcache query --format csv 'select count(*) as n from Meter')" = $'n\n2' ]; }

before() {
  case $1 in *SourceBadRows*) await has_both_rows ;; esac
}
