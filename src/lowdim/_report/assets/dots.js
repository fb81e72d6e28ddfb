// Paints round dots on a canvas. Plotly could, but takes seconds to start where this takes none.

// Each dot is x and y in CSS pixels, its diameter, then red, green, blue and opacity from 0 to 1.
const DOT_FIELDS = 7;

const VERTEX_SHADER = `
  attribute vec3 dot; attribute vec4 colour; uniform vec3 screen; varying vec4 paint; varying float size;
  void main() {
    gl_Position = vec4((2.0 * dot.xy / screen.xy - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
    size = dot.z * screen.z;
    gl_PointSize = size + 1.0;
    paint = colour;
  }`;
const FRAGMENT_SHADER = `
  precision mediump float; varying vec4 paint; varying float size;
  void main() {
    float cover = clamp((0.5 - length(gl_PointCoord - 0.5)) * (size + 1.0), 0.0, 1.0);
    gl_FragColor = vec4(paint.rgb, 1.0) * paint.a * cover;
  }`;

/** A function that fills the canvas with the given dots, later ones on top. */
function dotPainter(canvas) {
  const gl = canvas.getContext("webgl", { antialias: false, depth: false });
  const paint = gl ? webGLPainter(gl) : plainPainter(canvas.getContext("2d"));
  return (dots) => {
    const { clientWidth, clientHeight } = canvas;
    const [width, height] = [clientWidth, clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    paint(dots, clientWidth, clientHeight);
  };
}

function webGLPainter(gl) {
  const program = gl.createProgram();
  for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  for (const [name, length, start] of [["dot", 3, 0], ["colour", 4, 3]]) {
    const attribute = gl.getAttribLocation(program, name);
    gl.enableVertexAttribArray(attribute);
    gl.vertexAttribPointer(attribute, length, gl.FLOAT, false, 4 * DOT_FIELDS, 4 * start);
  }
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  const screen = gl.getUniformLocation(program, "screen");
  return (dots, width, height) => {
    gl.viewport(0, 0, gl.canvas.width, gl.canvas.height);
    gl.uniform3f(screen, width, height, devicePixelRatio);
    gl.bufferData(gl.ARRAY_BUFFER, dots, gl.DYNAMIC_DRAW);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.drawArrays(gl.POINTS, 0, dots.length / DOT_FIELDS);
  };
}

/** For copies of the map, and for browsers in which WebGL is turned off. */
function plainPainter(context) {
  return (dots, width, height) => {
    context.reset();
    context.scale(context.canvas.width / width, context.canvas.height / height);
    for (let at = 0; at < dots.length; at += DOT_FIELDS) {
      const [x, y, size, red, green, blue, opacity] = dots.subarray(at, at + DOT_FIELDS);
      context.fillStyle = `rgb(${255 * red} ${255 * green} ${255 * blue} / ${opacity})`;
      context.beginPath();
      context.arc(x, y, size / 2, 0, 2 * Math.PI);
      context.fill();
    }
  };
}
