// Things to await.

/** Resolves after some seconds, or as soon as signal is aborted. */
export function pause(seconds, signal) {
  return new Promise(resolve => {
    const timer = setTimeout(wake, signal.aborted ? 0 : seconds * 1000);
    signal.addEventListener('abort', wake);
    function wake() {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    }
  });
}

/** Pauses for longer while the tab is hidden, but no longer once it is back in view. */
export async function pauseInView(seconds, hiddenSeconds, signal) {
  const over = new AbortController();
  document.addEventListener('visibilitychange', () => over.abort(), { signal: over.signal });
  await pause(document.hidden ? hiddenSeconds : seconds, AbortSignal.any([signal, over.signal]));
  over.abort();
}

/** Resolves when the tab is in view, so that one left in the background costs the server nothing. */
export async function visible() {
  while (document.hidden) await new Promise(resolve => document.addEventListener('visibilitychange', resolve, { once: true }));
}
