// The field for a camera's model, whose choices the service lists.

import { list } from "./api.js";
import { choice } from "./fields.js";
import { moment } from "./words.js";

export function modelField() {
  const element = choice("Model", "model", [], { hint: "It finds the heads. You can teach one of your own." });
  const { field } = element;
  const { set } = field;
  let names = new Map([[null, "The service's own"]]);
  // A name that is not listed yet must not read as another, or saving would change it.
  field.set = (name = null) => {
    if (!names.has(name)) names.set(name, name);
    field.offer([...names]);
    set(name);
  };
  const wording = ({ name, taught }) => [name, taught ? `${name}, taught ${moment(taught.time)}` : name];
  list("models").then((models) => field.offer([...(names = new Map([...names, ...models.map(wording)]))]), () => {});
  return element;
}
