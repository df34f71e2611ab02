// An age that the server gives in whole seconds.

import { duration } from "../ui/format";

export const age = (seconds: number): string => (seconds === 0 ? "0 s" : duration(seconds * 1000));
