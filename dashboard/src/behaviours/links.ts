// Where a behaviour is in the dashboard.

import { extensionLink } from "../ui/links";
import { withParams } from "../ui/useParams";

export const behaviourLink = (extension: string, behaviour: string): string =>
  withParams(`${extensionLink(extension)}/behaviours`, { behaviour });
