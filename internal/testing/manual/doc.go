// Package manual has the tests that keep the manual true. They follow each page as a
// reader would: from top to bottom, as typed, in one shell. That shell is root on a
// machine of its own, made of namespaces, from which no packet and no file escapes.
//
// What is done with a fenced block depends on its language:
//
//	sh        each command must succeed
//	console   likewise for each line after a "$ " prompt, unless output follows, which must
//	          then match. "office$ " is the prompt of another machine.
//	text      nothing; it may hold no command
//	json      must be valid
//	others    are handed to the function run_LANGUAGE in testdata/shell.sh
//
// A name after the language, as in "gapl big.gapl", saves the block as that file. If a
// later command names the file, it is left to that command to run it. A table row whose
// first cell is a whole hwcache command is run too, and any other mention of a command
// must at least name real flags.
//
// Times, dates and quantities with units match any others, and "..." matches anything.
// What a page takes for granted, such as a broker or a tablet, is set up by
// testdata/PAGE.sh. To try one page: go test ./internal/testing/manual -run Followed/PAGE
package manual
