// Follows server-sent events. It uses fetch, since EventSource hides why a request was refused.

import { ApiError, open, parseJSON, unreachable } from './api.js';
import { maxHiddenStreams, silenceSeconds } from './limits.js';
import { pause, visible } from './wait.js';

/**
 * Follows sources, such as [['topic', 'Flows']], and calls on.start, on.rows and on.sends
 * with each event's data. After a break it calls on.broken, and resumes. It returns
 * when a source ends or signal is aborted, and throws if a source is refused or fails.
 */
async function follow(sources, signal, on) {
  let lastId = '';
  while (!signal.aborted) {
    try {
      for await (const { event, data, id } of read(new URLSearchParams([...sources, ['from', lastId]]), signal)) {
        lastId = id ?? lastId;
        if (event === 'end' && data.error && data.error.code !== 'shutdown') throw new ApiError(400, data.error);
        if (event === 'end' && !data.error) return;
        on[event]?.(data);
      }
    } catch (error) {
      if (error.status !== 0 && error.status !== 503) throw error;
    }
    if (!signal.aborted) on.broken?.();
    await pause(1, signal);
  }
}

/** Follows sources only while the tab is in view: a browser allows all its tabs just six connections to a server. */
export const followInView = (sources, signal, on) => followUnlessHidden(sources, signal, on, async () => false);

/** The same for sources that cannot resume. They go on in a hidden tab, unless too many other hidden tabs have some. */
export const followSparingly = (sources, signal, on) => followUnlessHidden(sources, signal, on, reserveHiddenStream);

/** mayStay is asked when the tab is hidden, and is given a signal that is aborted when the answer no longer matters. */
async function followUnlessHidden(sources, signal, on, mayStay) {
  for (let evicted = true; evicted && !signal.aborted;) {
    await visible();
    const stay = new AbortController();
    let absence = null;
    document.addEventListener('visibilitychange', async () => {
      absence?.abort();
      if (!document.hidden) return;
      const mine = absence = new AbortController();
      if (!await mayStay(mine.signal) && !mine.signal.aborted) stay.abort();
    }, { signal: stay.signal });
    try {
      await follow(sources, AbortSignal.any([signal, stay.signal]), on);
      evicted = stay.signal.aborted;
    } finally {
      stay.abort();
      absence?.abort();
    }
  }
}

/** Takes one of the locks that all tabs share, if one is free, and holds it until signal is aborted. */
async function reserveHiddenStream(signal) {
  for (let n = 0; n < maxHiddenStreams && navigator.locks; n++) { // a page that is served without TLS has no locks
    const taken = await new Promise(answer => navigator.locks.request(`hidden stream ${n}`, { ifAvailable: true }, lock => {
      answer(Boolean(lock));
      return lock && !signal.aborted && new Promise(release => signal.addEventListener('abort', release));
    }));
    if (taken) return true;
  }
  return false;
}

async function* read(options, signal) {
  const reader = await open('GET', `events?${options}`, undefined, signal);
  const closeReader = () => reader.cancel().catch(() => {}); // it may be broken already
  try {
    for (let rest = ''; ;) {
      const watchdog = setTimeout(closeReader, silenceSeconds * 1000);
      const { done, value } = await reader.read().catch(() => {
        throw unreachable();
      }).finally(() => clearTimeout(watchdog));
      if (done) return;
      const blocks = (rest + value).split('\n\n');
      rest = blocks.pop();
      yield* blocks.map(parseEvent).filter(({ event }) => event);
    }
  } finally {
    closeReader();
  }
}

function parseEvent(block) {
  const lines = block.split('\n');
  const value = name => lines.find(line => line.startsWith(`${name}: `))?.slice(name.length + 2);
  return { event: value('event'), id: value('id'), data: parseJSON(value('data') ?? 'null') };
}
