// Calls the HTTP API, which docs/reference/http.md describes.

import { maxAnswerLength, requestTimeoutSeconds } from './limits.js';

/** A refusal from the server or, with status 0, a failure to reach it. */
export class ApiError extends Error {
  constructor(status, { code, message, position }) {
    super(message);
    Object.assign(this, { status, code, position });
  }
}

export const unreachable = () => new ApiError(0, { message: 'the server cannot be reached' });

/** Makes a statement from a template, in which each ${value} is a parameter and never part of the text. */
export const cql = (parts, ...params) => ({ cql: parts.join('?'), params });

/** Parses JSON. An integer too large for a Number stays exact, as a string of its digits. */
export function parseJSON(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const tooLarge = token => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  return JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, token => tooLarge(token) ? `"${token}"` : token));
}

/** Sends a request, and returns a reader of the text of a good response. */
export async function open(method, route, body, signal) {
  const response = await fetch(`api/${route}`, { method, body, signal }).catch(() => {
    throw unreachable();
  });
  if (response.ok) return response.body.pipeThrough(new TextDecoderStream()).getReader();
  const answer = await response.json().catch(() => null);
  throw answer?.error ? new ApiError(response.status, answer.error) : unreachable(); // the answer came from a proxy, not the server
}

/** Returns a signal that is aborted when a request has taken too long, or when one of these is. */
export const timely = (...signals) => AbortSignal.any([...signals, AbortSignal.timeout(requestTimeoutSeconds * 1000)]);

/** Sends a request and returns its answer. A result that is too long comes with its first rows, and `cut`. */
export async function request(method, route, body, signal = timely()) {
  const reader = await open(method, route, body, signal);
  let text = '';
  for (;;) {
    const { done, value } = await reader.read().catch(() => {
      throw errorAtEnd(text);
    });
    if (done) return parseJSON(text);
    text += value;
    if (route === 'query' && text.length > maxAnswerLength) {
      reader.cancel();
      const whole = text.slice(0, text.lastIndexOf('\n{', maxAnswerLength)).replace(/,$/, ''); // each row starts a line
      return { ...parseJSON(`${whole}]}`), cut: true };
    }
  }
}

/** Returns the error of a result that failed midway, which the server puts on the last line. */
function errorAtEnd(text) {
  const [, last] = text.match(/\n(\{"error":\{.*\})\n$/) ?? [];
  return last ? new ApiError(400, JSON.parse(last).error) : unreachable();
}

/** Runs a statement, and returns its result as the server sent it. */
export const execute = (statement, signal) => request('POST', 'query', JSON.stringify(statement), signal);

/** Returns the rows of a select, with times as milliseconds since 1970. */
export async function select(statement) {
  const { columns, types, rows, cut } = await execute(statement);
  if (cut) throw new Error(`a result has more than the ${maxAnswerLength} characters that the page reads`);
  for (const column of columns.filter((_, i) => types[i] === 'tstamp')) {
    for (const row of rows) row[column] = Date.parse(row[column]) || 0;
  }
  return rows;
}

/** Returns the address from which a select can be downloaded whole. */
export const csvAddress = statement => `api/query?${new URLSearchParams({ format: 'csv', cql: JSON.stringify(statement) })}`;
