// How much the page holds and how long it waits.

// Limit in characters: A result that the page reads. It shows the rows before that, and offers to run the statement again into a file.
export const maxAnswerLength = 8 * 1024 * 1024;

// Limit in rows: The rows, sends or alerts that are shown. A snapshot's CSV and chart still have all the rows that were read.
export const maxShownRows = 500;

// Limit in characters: A value that is shown. The rest are counted.
export const maxShownLength = 2000;

// Limit in characters: A program whose syntax is coloured. It is shown plain.
export const maxColouredLength = 100_000;

// Limit in devices: The list of devices, which is drawn every second and shared evenly among people. Search, or ask for the rest.
export const maxShownDevices = 100;

// Limit in transmitters: The busiest Wi-Fi transmitters that are listed besides the household's devices. The rest are counted.
export const maxShownStrangers = 100;

// Limit in nodes: The data-flow graph. The automata and queries left out are counted.
export const maxGraphNodes = 200;

/** Seconds between requests for the status, and how long one may take before the server counts as lost. */
export const statusSeconds = 2;
export const statusTimeoutSeconds = 8;

/** Seconds between looks for new alerts while the tab is hidden. */
export const hiddenAlertSeconds = 60;

// Limit in selects: Continuous selects in hidden tabs, since a browser opens only six connections to a server. The others start afresh
// when their tab is shown, and say that there is a gap.
export const maxHiddenStreams = 2;

/** Seconds that any other request may take, which is more than the server gives a query. */
export const requestTimeoutSeconds = 60;

/** Seconds of silence after which a stream of events counts as broken. The server writes at least every 15. */
export const silenceSeconds = 35;
