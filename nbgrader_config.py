from graders.course.plugin import configure

c = get_config()  # noqa: F821
configure(c)

c.CourseDirectory.course_id = "matrix-calculus"
# c.Gradmark.credits = {"transpose": 0.75}
# c.Gradmark.cell_seconds = 60
