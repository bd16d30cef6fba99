// The server's messages are clauses in small letters, and the page shows sentences.

export const closed = (text) => (/[.!?]$/.test(text) ? text : `${text}.`);

export const sentence = (text) => closed(text.charAt(0).toUpperCase() + text.slice(1));

export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const needingALook = (count, noun) => `${counted(count, noun)} ${count === 1 ? "needs" : "need"} a look.`;

export const matched = (count) => `${count.toLocaleString("en")} ${count === 1 ? "match" : "matches"} from the team's memory`;
