// How much the page holds and how long it waits. docs/dashboard.md lists these for users.

/** Characters of one answer that are read. The rows after that are cut off. */
export const maxAnswerLength = 8 * 2 ** 20;

/** Rows of a result, or sends of an automaton, that are shown. */
export const maxShownRows = 500;

/** Characters of one value that are shown. */
export const maxShownLength = 2000;

/** Characters of a program that are coloured. A longer one is shown plain. */
export const maxColouredLength = 100_000;

/** Devices that are listed until all are asked for. Each is drawn again every second. */
export const maxShownDevices = 100;

/** Nodes that the graph draws. */
export const maxGraphNodes = 200;

/** Seconds between requests for the status, and how long one may take before the server counts as lost. */
export const statusSeconds = 2;
export const statusTimeoutSeconds = 8;

/** Seconds that any other request may take, which is more than the server gives a query. */
export const requestTimeoutSeconds = 60;

/** Seconds of silence after which a stream of events counts as broken. The server writes at least every 15. */
export const silenceSeconds = 35;
