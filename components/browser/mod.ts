// Import these from here. The bundler then puts them into one file, which is smaller than several.
export { isReconnecting, lostStreams } from "./connection.ts";
export { inPage, openPage, pageQuery } from "./page_address.ts";
export { postJson, refusalOf, request, requestOk } from "./request.ts";
export { isSignedOut, signOutEveryWindow, watchForSignOut } from "./sign_in.ts";
export { recall, remember } from "./session_storage.ts";
