// Turns the pointer's movements over the map into hovers, clicks, lassos and changes of view.

const CLICK_SLACK = 4;
const HOVER_REACH = 14;

/** `on` has `tool()`, which is "lasso", "move", "turn" or null, and `hover`, `click` and `lasso`. */
function watchGestures(map, on) {
  const surface = byId("over");
  const place = (event) => {
    const { left, top } = surface.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  let path = null;
  const isDrag = () => path.some(([x, y]) => Math.hypot(x - path[0][0], y - path[0][1]) > CLICK_SLACK);
  const finish = () => {
    path = null;
    map.drawLasso(null);
  };

  surface.onpointerdown = (event) => {
    if (event.button !== 0) return;
    path = [place(event)];
    surface.setPointerCapture(event.pointerId);
    on.hover(undefined);
  };
  surface.onpointermove = (event) => {
    const point = place(event);
    if (!path) return on.hover(map.camera.rowAt(point, HOVER_REACH), event);
    const [x, y] = path.at(-1);
    path.push(point);
    if (on.tool() === "lasso") {
      map.drawLasso(path);
    } else if (on.tool()) {
      map.camera[on.tool() === "turn" && !event.shiftKey ? "turn" : "pan"](point[0] - x, point[1] - y);
      map.drawSoon();
    }
  };
  surface.onpointerup = () => {
    if (!path) return;
    if (!isDrag()) on.click(map.camera.rowAt(path[0], HOVER_REACH));
    else if (on.tool() === "lasso") on.lasso(map.camera.rowsWithin(path));
    finish();
  };
  surface.onpointercancel = finish;
  surface.onpointerleave = () => on.hover(undefined);
  surface.onwheel = (event) => {
    // A plain wheel scrolls the page. A pinch on a touchpad arrives as the wheel with Ctrl.
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    map.camera.magnify(Math.exp(-clamp(event.deltaY, -30, 30) / 120), place(event));
    map.drawSoon();
  };
}
