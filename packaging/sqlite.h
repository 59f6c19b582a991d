/* Leaves out of a release the parts of SQLite that hwcache never uses. Its Go driver turns
 * the first two on with -D, and only a header comes late enough to undo that. */
#undef SQLITE_ENABLE_FTS3
#undef SQLITE_ENABLE_RTREE
#define SQLITE_OMIT_JSON
#define SQLITE_OMIT_EXPLAIN
#define SQLITE_OMIT_COMPILEOPTION_DIAGS
#define SQLITE_OMIT_INTROSPECTION_PRAGMAS
#define SQLITE_UNTESTABLE
